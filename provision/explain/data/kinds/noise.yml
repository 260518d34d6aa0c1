# Lines that look like errors but are harmless. They are reported only when the log shows nothing else.

harmless-noise:
  severity: info
  advice: Nothing to fix.
  rules:
    - match: |
        Unable to register cu\w+ factory
      summary: TensorFlow registers its CUDA plugins twice and reports that as an error. The GPU still works.
    - match: |
        Could not find TensorRT
        Could not load dynamic library 'libnvinfer
      summary: TensorFlow did not find TensorRT, which is optional.
    - match: |
        NCCL INFO NET/Plugin ?: (?:No plugin found|Plugin load|Could not find|Failed to find)
      summary: NCCL found no network plugin, which is optional, and uses its own.
    - match: |
        has a minor version mismatch with the version that was used to compile
      summary: nvcc and torch differ only in CUDA's minor version, which torch accepts.
    - match: |
        Failed to load image Python extension: '?lib(?:jpeg|png|webp)
      summary: torchvision cannot load its image decoders. That matters only to torchvision.io.
