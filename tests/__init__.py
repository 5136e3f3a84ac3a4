from stream.process.caches import use_caches

use_caches()  # the same compiled kernels as the command uses
