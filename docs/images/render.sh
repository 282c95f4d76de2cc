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
picture dashboard --ticks 30
picture pong --ticks 1000
picture flock --ticks 900

# The others need players or requests, so a server runs them and bots send the input.
serve() {
    scene=$1
    "${SERVER:-spritecast-server}" "$scene" --paused --listen 127.0.0.1:0 >"$log" &
    server=$!
    until address=$(sed -n 's/^listening on //p' "$log") && [ -n "$address" ]; do
        kill -0 "$server"
        sleep 0.1
    done
    world=$address/v1/worlds/main
    step 1
}

post() { curl -fsS -o /dev/null "$world/$1" -d "$2"; }
step() { post step "{\"ticks\": $1}"; }
key() { post "input?name=$1" "{\"type\": \"key\", \"action\": \"down\", \"code\": \"$2\"}"; }
viewer() { curl -fsS "$world/input?name=$1" -d '{"type": "blur"}' | cut -d'"' -f4; }
pointer() { post "input?name=$1" "{\"type\": \"pointer\", \"action\": \"$2\", \"x\": ${3%,*}, \"y\": ${3#*,}}"; }

# NAME, then strokes. A stroke is points with a dash between them, and one point is a click.
draw() {
    name=$1
    shift
    for stroke; do
        pointer "$name" down "${stroke%%-*}"
        for point in $(echo "$stroke" | tr - ' '); do pointer "$name" move "$point"; done
        pointer "$name" up "${stroke##*-}"
        step 1
    done
}

finish() {
    curl -fsS "$world/frame.png?${1-}" -o "$folder/$scene.png"
    mogrify -strip -define png:compression-level=9 "$folder/$scene.png"
    kill "$server"
    wait "$server"
    server=
    : >"$log"
}

log=$(mktemp)
server=
trap 'rm "$log"; [ -z "$server" ] || kill "$server"' EXIT

serve overlay
post batch '[{"op": "patch", "id": "alert", "data": {"text": "⚽ GOAL!"}}]'
step 70
finish fit=960x540

serve shooter
key Ann Enter
key Ann Space
key Bob Space
step 1500
key Ann ArrowLeft
step 22
finish

serve platformer
key Ann ArrowRight
step 60
key Bob ArrowRight
step 50
key Ann Space
step 12
finish "view=0,0,480,270&zoom=2&viewer=$(viewer Ann)"

serve tanks
key Ann ArrowUp
step 400
finish "view=0,0,960,540&viewer=$(viewer Ann)"

serve paint
draw Ann 457,568 366,568 492,568 170,568 610,60-700,150
draw Bob 702,568 320,568 124,568 150,270-350,430 225,345-275,430 457,568 78,568 125,275-250,160 375,275-250,160
draw Cy 562,568 320,568 20,470-90,450-170,445-300,452-420,470-540,476-650,460-780,440
draw Cy 632,568 274,568 440,130-455,120-470,123-480,135-490,123-505,120-520,130 510,200-522,192-534,195-542,204-550,195-562,192-574,200
finish
