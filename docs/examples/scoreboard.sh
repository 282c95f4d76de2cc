#!/usr/bin/env bash
# A scoreboard with a lower third, for OBS. Add a Browser source of 1920 by 1080 with the address that `setup` prints.
set -euo pipefail

usage='usage: scoreboard.sh setup HOME AWAY | score HOME_GOALS AWAY_GOALS | announce NAME TITLE'
server=${SPRITECAST_URL:-http://127.0.0.1:7878}
server=${server%/}

# call METHOD PATH sends its standard input to the world, and prints the response only if it is an error.
call() {
  local response
  response=$(curl -sS --fail-with-body -X "$1" "$server/v1/worlds/scoreboard$2" --data-binary @- \
    ${SPRITECAST_TOKEN:+-H "Authorization: Bearer $SPRITECAST_TOKEN"}) || { echo "$response" >&2; return 1; }
}

# Quotes any text as a JSON string.
json() {
  printf '"%s"' "$(printf %s "$1" | tr '\001-\037' ' ' | sed 's/[\\"]/\\&/g')"
}

setup() {
  call PUT '' <<JSON
{"width": 1920, "height": 1080, "background": "transparent", "objects": [
  {"id": "board", "x": 560, "y": 48, "shape": {"rect": [800, 84], "radius": 16}, "fill": "#101828e6", "clip": true},
  {"id": "plate", "parent": "board", "x": 305, "shape": {"rect": [190, 84]}, "fill": "#ffc35c"},
  {"id": "home", "parent": "board", "x": 152, "y": 42, "anchor": [0.5, 0.5], "size": 36, "text": $(json "$1")},
  {"id": "away", "parent": "board", "x": 648, "y": 42, "anchor": [0.5, 0.5], "size": 36, "text": $(json "$2")},
  {"id": "score", "parent": "board", "x": 400, "y": 42, "anchor": [0.5, 0.5], "size": 46, "color": "#101828", "text": "0 : 0"},
  {"id": "third", "x": -900, "y": 860, "shape": {"rect": [860, 140], "radius": 16}, "fill": "#101828e6", "clip": true},
  {"id": "name", "parent": "third", "x": 36, "y": 18, "size": 52, "text": ""},
  {"id": "title", "parent": "third", "x": 36, "y": 84, "size": 30, "color": "#ffc35c", "text": ""}
]}
JSON
  echo "$server/?world=scoreboard&bare"
}

score() {
  call PATCH /objects/score <<JSON
{"text": $(json "$1 : $2"), "scale": 1.5, "tween": {"to": {"scale": 1}, "duration": 0.4, "ease": "out"}}
JSON
}

# One batch, so that no viewer sees the new name over the old title. The tweens slide the lower third in and out.
announce() {
  call POST /batch <<JSON
[{"op": "patch", "id": "name", "text": $(json "$1")},
 {"op": "patch", "id": "title", "text": $(json "$2")},
 {"op": "patch", "id": "third", "tween": [
   {"to": {"x": 80}, "duration": 0.5, "ease": "out"}, {"duration": 5}, {"to": {"x": -900}, "duration": 0.5, "ease": "in"}]}]
JSON
}

case $#:${1-} in
  3:setup) setup "$2" "$3" ;;
  3:score) score "$2" "$3" ;;
  3:announce) announce "$2" "$3" ;;
  *) echo "$usage" >&2; exit 2 ;;
esac
