# Wheel indexes beside PyPI.
#   variable: names a mirror of the index, or turns it off with "none".
#   file_hosts: other addresses that its pages link to. `url` serves the same files.
#   page: where the wheels of one package are listed. {tag} is cu128 or cpu; {series} is the framework's, as in 2.7.
pytorch:
  label: PyTorch's index
  url: https://download.pytorch.org/whl
  file_hosts: [https://download-r2.pytorch.org/whl]
  variable: PROVISION_TORCH_INDEX
  page: "{tag}/{package}/"
pyg:
  label: PyG's index
  url: https://data.pyg.org/whl
  variable: PROVISION_PYG_INDEX
  page: "torch-{series}.0%2B{tag}.html"  # one page serves every patch of a release
