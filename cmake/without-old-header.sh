#!/bin/sh
# Usage: without-old-header.sh HEADER.gch COMMAND...
#
# Runs a compiler. If that precompiles a header, it first removes the old result,
# which ccache would otherwise hash in place of the headers that have changed.
old=$1
shift
case " $* " in
  *" c++-header "*) rm -f "$old" ;;
esac
exec "$@"
