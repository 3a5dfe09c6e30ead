version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^libtorch/ # in the pointer checks that cgo generates
        text: dupSubExpr
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [restyle]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
