import { tsImport } from 'tsx/esm/api';

const { ENTRIES } = await tsImport('./scripts/lib/entries.ts', import.meta.url);

export default {
  entryPoints: ENTRIES.map(({ source }) => source),
  tsconfig: 'web/tsconfig.json',
  out: 'build/reference',
  readme: 'none',
  disableSources: true,
  excludeInternal: true,
  excludeExternals: true,
  excludeProtected: true,
  skipErrorChecking: true,
  validation: { notDocumented: true, notExported: false },
  requiredToBeDocumented: ['Class', 'Function', 'Interface', 'TypeAlias', 'Variable', 'Method', 'Accessor'],
  intentionallyNotDocumented: [
    'flattensor.FileSource.__type.arrayBuffer',
    'flattensor.FileSource.__type.getReader',
    'flattensor.LoadOptions.signal.__type.throwIfAborted',
    'flattensor.LoadOptions.headers.__type.get',
    'flattensor.LoadTensorOptions.signal.__type.throwIfAborted',
    'flattensor.LoadTensorOptions.headers.__type.get',
    'flattensor/onnx.RunOptions.signal.__type.throwIfAborted',
    'flattensor/llm.GenerateOptions.signal.__type.throwIfAborted',
  ],
  treatWarningsAsErrors: true,
};
