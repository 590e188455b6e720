# A chapter takes its number from its file's name.
format: jb-book
root: book/index
parts:
  - caption: Revision
    chapters:
      - file: book/01-introduction
      - file: book/02-linear-models
      - file: book/03-bayesian-and-mixed-models
      - file: book/04-generalised-linear-models
  - caption: Smoothing
    chapters:
      - file: book/05-density-estimation
      - file: book/06-local-regression
  - caption: Splines
    chapters:
      - file: book/07-basis-functions
      - file: book/08-regression-splines
  - caption: Penalties
    chapters:
      - file: book/09-penalised-splines
      - file: book/10-how-much-to-smooth
      - file: book/11-additive-models
  - caption: Quantile regression
    chapters:
      - file: book/12-quantile-regression
      - file: book/13-smooth-quantile-regression
  - caption: Practice
    chapters:
      - file: book/14-case-studies
      - file: book/lab-1-splines-and-quantiles
      - file: book/lab-2-additive-models
  - caption: Appendices
    chapters:
      - file: book/which-method
      - file: book/for-lecturers
      - file: book/notation
      - file: book/r-to-python
      - file: book/data
      - file: book/reference
      - file: book/further-reading
      - file: book/glossary
      - file: book/bibliography
