#!/bin/sh
# Renders the pictures of the gallery into this folder, or into the one that is given.
# SERVER names the program, if spritecast-server is not on the PATH.
set -eu
folder=${1:-$(dirname "$0")}

picture() {
    scene=$1
    shift
    "${SERVER:-spritecast-server}" render "$scene" --out "$folder/$scene.png" "$@"
    # The server saves quickly. ImageMagick packs the same pixels into a smaller file.
    mogrify -strip -define png:compression-level=9 "$folder/$scene.png"
}

picture demo --ticks 56
picture orbits --ticks 130
picture curves --ticks 215
picture windows --ticks 20
picture bigmap --ticks 20 --view 0,0,960,600
picture screens --ticks 60
picture collide --ticks 20
