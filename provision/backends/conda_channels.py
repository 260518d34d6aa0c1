# TRANSITIONAL
from provision.backends.mirrors import channel_url as public_url
from provision.backends.mirrors import conda_mirrors as channel_mirrors
