// Prints the likeliest classes of each photo.
import sharp from 'sharp';

import { MODELS } from '../models/catalog.js';
import { printable, runCommand } from '../models/command.js';
import { percent } from '../shared/format.js';
import { Classifier } from './classifier.js';

await runCommand({
  model: MODELS.photos,
  usage: 'tsx demo/photos/classify.ts PHOTO...',
  async run({ operands, count, folder, options }) {
    const classifier = await Classifier.open(folder, options);
    for (const path of operands) {
      const upright = sharp(path).rotate().flatten({ background: 'white' }).toColourspace('srgb');
      const { data, info } = await upright.raw().toBuffer({ resolveWithObject: true });
      console.log(printable(path));
      for (const { label, probability } of await classifier.classify({ data, ...info }, count)) {
        console.log(`${percent(probability).padStart(8)}  ${printable(label)}`);
      }
    }
  },
});
