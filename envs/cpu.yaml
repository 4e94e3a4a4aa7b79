# What repae's steps need, without CUDA. The versions are those of constraints.txt.
channels: [conda-forge]
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pytorch-cpu=2.13.0
  - pip
  - pip:
      - biopython==1.89
      - ete3==3.1.3
      - six
      - filelock==4.7.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numba==0.68.1
      - pandas==3.1.2
      - platformdirs==4.16.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyhmmer==0.12.3
      - requests==2.34.2
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - typer==0.35.0
      - urllib3==2.8.1
      - xopen==2.1.0
