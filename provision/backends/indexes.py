# TRANSITIONAL
from provision.backends.mirrors import wheel_mirrors as index_mirrors
from provision.catalog.model import wheel_indexes

learn_pyg_index = lambda: None
torch_page = lambda build, name: wheel_indexes()["pytorch"].page_for(build, name)
pyg_page = lambda build: wheel_indexes()["pyg"].page_for(build, "")
