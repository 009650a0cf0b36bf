site_name: skhouse
theme:
  name: material
  font: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            show_source: false
            heading_level: 3
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Case studies: [house-prices.md, wine-quality.md, appliance-energy.md, retail-sales.md]
  - Guide:
      - estimators.md
      - columns.md
      - explaining.md
      - forecaster.md
      - forecasting.md
      - lstm.md
      - transformers.md
      - grid-search.md
      - keras.md
      - saving.md
      - datasets.md
  - Reference: [performance.md, accuracy.md, limits.md, architecture.md, api.md]
