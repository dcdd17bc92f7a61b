#!/bin/sh
# Packs the extension as the .vsix file that the argument names.
set -eu
output=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cp "$here/package.json" "$here/extension.js" "$here/README.md" "$here/../../LICENSE" "$folder"
cd "$folder"
"$here/../../node_modules/.bin/vsce" package --no-dependencies --allow-missing-repository -o "$output"
