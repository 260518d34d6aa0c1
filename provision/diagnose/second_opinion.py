# TRANSITIONAL
from provision.diagnose.doctor import errors_in as errors_in
