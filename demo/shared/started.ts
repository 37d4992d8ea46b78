// A page warns that its script has not loaded, unless this runs. See site/frame.ts.
import { part } from './dom.js';

part('not-started').remove();
