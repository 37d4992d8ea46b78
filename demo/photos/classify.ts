// Prints the five likeliest classes of each photo.
import sharp from 'sharp';

import { printable, runCommand } from '../models/command.js';
import { percent } from '../shared/format.js';
import { Classifier } from './classifier.js';

await runCommand({
  model: 'resnet',
  usage: 'tsx demo/photos/classify.ts PHOTO...',
  settings: {},
  async run({ operands, folder, precision }) {
    const classifier = await Classifier.open(folder, precision);
    for (const path of operands) {
      const upright = sharp(path).rotate().flatten({ background: 'white' }).toColourspace('srgb');
      const { data, info } = await upright.raw().toBuffer({ resolveWithObject: true });
      console.log(printable(path));
      for (const { label, probability } of classifier.classify({ data, width: info.width, height: info.height })) {
        console.log(`${percent(probability).padStart(8)}  ${printable(label)}`);
      }
    }
  },
});
