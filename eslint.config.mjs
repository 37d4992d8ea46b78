import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  { ignores: ['build/', 'dist/', 'web/generated/'] },
  js.configs.recommended,
  { linterOptions: { reportUnusedDisableDirectives: 'error' }, rules: { eqeqeq: ['error', 'smart'] } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommended],
  },
  {
    files: ['{web,scripts,demo,bench,tests/onnx}/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreUsingDeclarations: true }],
    },
  },
  { files: ['**/*.{cjs,mjs}'], languageOptions: { globals: globals.node } },
  {
    // Tests hand functions to pages.
    files: ['tests/**/*.{js,cjs,mjs}'],
    languageOptions: { globals: { ...globals.jest, ...globals.browser } },
  },
);
