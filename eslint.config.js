const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["build/", "build-*/", "**/data/"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 100 }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    ignores: ["src/**"],
    languageOptions: { globals: globals.node },
  },
  {
    // The report's scripts share one scope, so it is tsc that finds their undefined names.
    // They show names and source text from the input, which must never become markup.
    files: ["src/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
];
