--!strict
-- Paints for every viewer. `data.artists` holds each one's tool and the stroke that it is making.

-- With one more, the one that has rested longest is forgotten, so that `data` stays within its limit.
local MOST_ARTISTS = 24
local TRAIL_POINTS = 12
local NAME_LENGTH = 12

type Point = { number }
type Artist = {
	name: string,
	tool: string,
	width: number,
	color: string,
	at: Point,
	-- While a button is held: the points that are not painted yet, or where the figure began.
	trail: { Point }?,
	seen: number,
}

local easel = {}

local function is_freehand(artist: Artist): boolean
	return artist.tool == "pen" or artist.tool == "eraser"
end

-- The look of an artist's unfinished stroke.
local function stroke(artist: Artist, trail: { Point }): Fields
	local from, to = trail[1], artist.at
	local width = if artist.tool == "eraser" then 2 * artist.width + 6 else artist.width
	local size = { math.max(math.abs(to[1] - from[1]), 1), math.max(math.abs(to[2] - from[2]), 1) }
	local look: Fields = { stroke = artist.color, stroke_width = width }
	if artist.tool == "rectangle" or artist.tool == "ellipse" then
		look.shape = if artist.tool == "ellipse" then { ellipse = size } else { rect = size }
		look.x, look.y, look.anchor = (from[1] + to[1]) / 2, (from[2] + to[2]) / 2, { 0.5, 0.5 }
	else
		local points = table.clone(trail)
		table.insert(points, to)
		look.shape = { line = points }
	end
	return look
end

local function commit(artist: Artist)
	local trail = artist.trail
	if trail then
		local look = stroke(artist, trail)
		look.erase = artist.tool == "eraser"
		world.draw("canvas", look)
		artist.trail = { artist.at }
	end
end

local function dismiss(self: Object, viewer: string)
	self.data.artists[viewer] = nil
	for _, part in { "preview", "cursor" } do
		local object = world.get(`{part}-{viewer}`)
		if object then
			object.terminate = true
		end
	end
end

local function artist_of(self: Object, event: PointerEvent): Artist
	local artists: { [string]: Artist } = self.data.artists
	if not artists[event.viewer] then
		local count, idlest, since = 0, "", math.huge
		for viewer, artist in artists do
			count += 1
			if artist.seen < since then
				idlest, since = viewer, artist.seen
			end
		end
		if count == MOST_ARTISTS then
			dismiss(self, idlest)
		end
		local whole = event.name or ""
		local name = string.sub(whole, 1, (utf8.offset(whole, NAME_LENGTH + 1) or #whole + 1) - 1)
		artists[event.viewer] = { name = name, tool = "pen", width = 3, color = "#14172b", at = { 0, 0 }, seen = 0 }
	end
	return artists[event.viewer]
end

local function press(artist: Artist, id: string?)
	local button = world.get(id)
	if button and button.parent ~= "bar" then
		button = world.get(button.parent)
	end
	local choice = if button then button.data else {}
	if choice.clear then
		world.draw("canvas", { shape = { rect = { world.width, world.height } }, erase = true })
	elseif choice.color and artist.tool == "eraser" then
		artist.tool = "pen"
	end
	artist.tool, artist.width, artist.color = choice.tool or artist.tool, choice.width or artist.width, choice.color or artist.color
end

-- All see one toolbar, so it shows the choices of whoever clicked last.
local function highlight(artist: Artist)
	for _, button in world.find({ rect = { 0, world.height - 32, world.width, 1 } }) do
		local choice = button.data
		if choice.color then
			button.stroke = if choice.color == artist.color then "white" else "#ffffff50"
			button.stroke_width = if choice.color == artist.color then 3 else 1
		elseif choice.tool or choice.width then
			button.fill = if choice.tool == artist.tool or choice.width == artist.width then "#5f6fe0" else "#323b70"
		end
	end
end

-- Replaces the object `id`, or only removes it.
local function show(id: string, look: Fields?)
	local old = world.get(id)
	if old then
		old.terminate = true
	end
	if look then
		look.id, look.parent = id, "paper"
		world.spawn(look)
	end
end

local function show_cursor(viewer: string, artist: Artist)
	local text = if artist.name == "" then artist.tool else `{artist.name}: {artist.tool}`
	local id, x, y = `cursor-{viewer}`, artist.at[1] + 12, artist.at[2] + 14
	local cursor = world.get(id)
	if cursor and not cursor.terminate then
		cursor.text, cursor.fill, cursor.x, cursor.y, cursor.ttl = text, artist.color, x, y, 3
	else
		show(id, { text = text, fill = artist.color, x = x, y = y, z = 2, size = 12, padding = 3, ttl = 3 })
	end
end

function easel.on_spawn(self: Object)
	self.data.artists = {}
	highlight({ name = "", tool = "pen", width = 3, color = "#14172b", at = { 0, 0 }, seen = 0 })
end

function easel.on_pointer(self: Object, event: PointerEvent)
	local artist = artist_of(self, event)
	-- A held pointer can leave the world, and a look has a largest size.
	local at = { math.round(math.clamp(event.x, -50, world.width + 50)), math.round(math.clamp(event.y, -50, world.height + 50)) }
	local trail = artist.trail
	if trail and is_freehand(artist) then
		table.insert(trail, artist.at)
	end
	artist.at, artist.seen = at, world.tick
	if event.action == "down" and event.button == 0 and not trail then
		if event.y >= assert(world.get("bar")).y then
			press(artist, event.id)
		else
			artist.trail = { at }
			show("hint", nil)
		end
		highlight(artist)
	elseif trail and event.buttons % 2 == 0 then
		commit(artist)
		artist.trail = nil
	elseif trail and #trail >= TRAIL_POINTS then
		commit(artist)
	end
end

function easel.on_viewer(self: Object, event: ViewerEvent)
	if event.type == "left" then
		dismiss(self, event.viewer)
	end
end

-- A fast pointer moves many times in a tick. Its points are painted together, here.
function easel.update(self: Object)
	local artists: { [string]: Artist } = self.data.artists
	for viewer, artist in artists do
		if artist.seen == world.tick then
			if is_freehand(artist) then
				commit(artist)
			end
			local trail = artist.trail
			show(`preview-{viewer}`, if trail and not is_freehand(artist) then stroke(artist, trail) else nil)
			show_cursor(viewer, artist)
		end
	end
end

return easel
