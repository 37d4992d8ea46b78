export { inspect, load, loadTensor } from './load.js';
export type { FormatName } from './registry.js';
export { save, saveFile, type Saveable } from './save.js';
export type { Progress } from './sources/progress.js';
export type { FileInfo, FileSource, LoadedFile, LoadOptions, LoadTensorOptions, SaveOptions } from './types.js';
