#!/bin/sh
# Prints the C++ that defines the strings of assets.hpp.
# Usage: embed.sh NAME= FILE... [NAME= FILE...]...
# Each NAME is its files joined. A page is one file, so JavaScript modules are joined into one module by
# dropping their imports and export keywords: list a module after those that it imports, and keep top-level
# names unique.
set -eu

printf '#include "html/assets.hpp"\n'
closing=
for word; do
    case $word in
        *=)
            printf '%s\nconst std::string_view prof::formats::html::assets::%s R"asset(' "$closing" "$word"
            closing=')asset";'
            ;;
        *) sed -e '/^import .*;$/d' -e '/^import /,/;$/d' -e 's/^export //' "$word" ;;
    esac
done
printf '%s\n' "$closing"
