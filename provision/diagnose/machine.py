# TRANSITIONAL
from provision.diagnose.doctor import probe_outside as probe_outside
