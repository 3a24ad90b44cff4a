"""Makes gRPC use the system's resolver. Its own misses mDNS names such as server.local.

No channel option does so, and gRPC reads the environment as it is imported: this must come first.
"""

import os

os.environ.setdefault("GRPC_DNS_RESOLVER", "native")
