# conda env create -f environment.yml && conda activate denser && denser lab
# The version bounds are in pyproject.toml; pip checks them in the last step.
name: denser
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anywidget
  - cloudpickle
  - distributed
  - filelock
  - ipywidgets
  - jinja2
  - json5
  - jupyterlab
  - keras
  - matplotlib-base
  - networkx
  - numpy
  - pandas
  - pillow
  - pooch
  - psutil
  - pydantic
  - pygraphviz
  - python-graphviz
  - scikit-learn
  - scipy
  - tensorflow
  - tqdm
  - typer
  - pip
  - pip:
      - --editable .[test]
