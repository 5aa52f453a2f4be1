"""Report blocks, output formats and pictures. This package does not depend on any tool."""
