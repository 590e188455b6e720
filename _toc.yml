# A chapter takes its number from its file's name.
format: jb-book
root: book/index
parts:
  - caption: Revision
    chapters:
      - file: book/02-linear-models
  - caption: Smoothing
    chapters:
      - file: book/05-density-estimation
  - caption: Splines
    chapters:
      - file: book/07-basis-functions
      - file: book/08-regression-splines
  - caption: Penalties
    chapters:
      - file: book/09-penalised-splines
  - caption: Appendices
    chapters:
      - file: book/glossary
      - file: book/bibliography
