import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const GRAMMAR_WORDS = "alias choice field grammar optional prec repeat repeat1 seq token".split(" ");

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  // The grammar is linted from standard input, under this name.
  {
    files: ["grammar.cjs"],
    languageOptions: { globals: Object.fromEntries(GRAMMAR_WORDS.map((word) => [word, "readonly"])) },
  },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
);
