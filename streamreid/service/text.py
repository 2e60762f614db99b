"""Until the demo has moved."""

from streamreid.service.sentences import describe as describe
