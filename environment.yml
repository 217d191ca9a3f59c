# conda env create -f environment.yml && conda activate denser && denser lab
# The version bounds are in pyproject.toml; pip checks them in the last step.
# That step also brings Keras and TensorFlow, since conda-forge has no TensorFlow for Windows.
# An Intel Mac gets no TensorFlow, and can do all but train.
name: denser
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anywidget
  - beautifulsoup4
  - cloudpickle
  - distributed
  - filelock
  - huggingface_hub
  - ipywidgets
  - jinja2
  - joblib
  - json5
  - jupyterlab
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
  - pyyaml
  - safetensors
  - scikit-learn
  - scipy
  - tomli-w
  - tqdm
  - typer
  - pip
  - pip:
      - gymnasium[classic-control]
      - moocore
      - --editable .[test]
