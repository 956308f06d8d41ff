package zuno

import _ "zuno/pkg/sandbox/secrets" // for --secret
