# From the README and the changelog of each release of PyG and of pyg-lib.

# Newest first. `uses`: the extensions that it calls. `needs`: the one that took over the others' operators.
# `imports`: those without which it does not load at all.
# None imports under torch 2.16, which removed torch.jit.script.
releases:
  - {version: 2.8, torch: 2.9-2.15, pythons: 3.10-, uses: pyg-lib torch-scatter torch-sparse, needs: pyg-lib}
  - {version: 2.7, torch: 2.6-2.15, pythons: 3.10-, uses: &all pyg-lib torch-scatter torch-sparse torch-cluster torch-spline-conv}
  - {version: 2.6, torch: 1.13-2.15, pythons: 3.8-, uses: *all}
  - {version: 2.5, torch: 1.12-2.15, pythons: 3.8-, uses: *all}  # claims 1.11, where its layers fail without torch-scatter
  - {version: 2.3, torch: 1.12-2.15, pythons: 3.7-, uses: *all}
  - version: 2.0
    torch: 1.9-1.11
    pythons: 3.7-
    uses: torch-scatter torch-sparse torch-cluster torch-spline-conv
    imports: torch-scatter torch-sparse

# The CUDA versions that PyG's index has a page for, beside the CPU.
pages:
  1.9: 10.2 11.1
  1.10: 10.2 11.1 11.3
  1.11: 10.2 11.3 11.5
  1.12: 10.2 11.3 11.6
  1.13: 11.6 11.7
  2.0: 11.7 11.8
  2.1-2.3: 11.8 12.1
  2.4-2.5: 11.8 12.1 12.4
  2.6: 11.8 12.4 12.6
  2.7: 11.8 12.6 12.8
  2.8: 12.6 12.8 12.9
  2.9-2.11: 12.6 12.8 13.0
  2.12-2.13: 12.6 13.0 13.2

# What those wheels need, by torch release. They are built on plain Ubuntu, and their names do not say so.
# Up to 1.11 this is inferred from the build machines, and from 2.9 it is confirmed only for pyg-lib to be less.
glibc: {-1.11: 2.27, 1.12-2.6: 2.29, 2.7-: 2.33}
