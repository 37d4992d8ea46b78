// npm run api. Rewrites the report that `npm test` compares the public API with.
import { writeFileSync } from 'node:fs';

import { describeApi, REPORT_PATH } from './lib/api.js';

writeFileSync(REPORT_PATH, describeApi());
