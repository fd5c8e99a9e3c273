# For conda, Binder and JupyterHub, on any system. In a checkout: conda env create -f environment.yml
# pyopencl comes from pip, since that build sees the system's own drivers.
name: clkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - pip
  - pip:
      - .[peers,models]
