// Checks that the code which every device shares names no kernel and reads no element.

const PORTABLE = /^src\/(primitives|ops|autograd)\//;

/** What it may not include, even by way of another header. */
const HOST_ONLY = /^src\/(kernels\/|backends\/|base\/(parallel|simd)\.h|core\/elements\.h)/;

const FORBIDDEN = [
  { pattern: /\b(kernels|cpu)::|namespace (ft::)?(kernels|cpu)\b/, fault: 'names a kernel' },
  { pattern: /(\.|->|::)(template )?data\b|\bScalar::load\b|\b(item|[gs]et_element)\(/, fault: 'reaches an element' },
];

/** A sentence for each fault. `includes` has the project's files that each file includes. */
export function portabilityFaults(includes: Map<string, string[]>, read: (file: string) => string): string[] {
  const faults: string[] = [];
  for (const file of [...includes.keys()].filter((name) => PORTABLE.test(name))) {
    const reached = new Set([file]);
    for (const each of reached) for (const header of includes.get(each) ?? []) reached.add(header);
    const header = [...reached].find((name) => HOST_ONLY.test(name));
    if (header) faults.push(`${file} includes ${header}, which is only for the host`);

    for (const [index, line] of read(file).split('\n').entries()) {
      const code = line.replaceAll(/"(\\.|[^"\\])*"|\/\/.*/g, '');
      for (const { pattern, fault } of FORBIDDEN) {
        if (pattern.test(code)) faults.push(`${file}:${index + 1} ${fault}; give that work to a primitive`);
      }
    }
  }
  return faults;
}
