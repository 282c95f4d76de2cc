--!strict
-- Paints for every viewer. `data.artists` holds each one's tool and the stroke that it is making.

-- With one more, the one that has rested longest is forgotten, so that `data` stays within its limit.
local MOST_ARTISTS = 24
local TRAIL_POINTS = 12
local NAME_LENGTH = 12
local CONFIRM_SECONDS = 3
local SETTINGS = { "tool", "width", "color" }

type Point = { number }
type Artist = {
	name: string,
	tool: string,
	width: number,
	color: string,
	at: Point,
	-- While a button is held: the points that are not painted yet, or where the figure began.
	trail: { Point }?,
	-- A part of the stroke is painted, so it is too late to take it back.
	has_painted: boolean?,
	-- The marks on its toolbar are up to date.
	is_marked: boolean?,
	-- It has pressed Clear in this tick, and has to be asked.
	must_confirm: boolean?,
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
	local color = if artist.tool == "eraser" then assert(world.get("paper")).fill else artist.color
	local look: Fields = { stroke = color, stroke_width = width }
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
		artist.trail, artist.has_painted = { artist.at }, true
	end
end

-- Replaces the object `id`, or only removes it. An id can be spawned only once in a tick.
local function show(id: string, look: Fields?)
	local old = world.get(id)
	if old then
		old.terminate = true
	end
	if look then
		look.id, look.parent = id, look.parent or "paper"
		world.spawn(look)
	end
end

-- Removes a viewer's objects.
local function hide(viewer: string)
	for _, part in { "preview", "cursor", "confirm", "tool", "width", "color" } do
		show(`{part}-{viewer}`, nil)
	end
end

-- The viewer's artist. If there is no room for a new one, it takes the place of the idlest only if it `insists`.
local function artist_of(self: Object, viewer: string, name: string?, insists: boolean): Artist?
	local artists: { [string]: Artist } = self.data.artists
	if not artists[viewer] then
		local count, idlest, since = 0, "", math.huge
		for other, artist in artists do
			count += 1
			if artist.seen < since then
				idlest, since = other, artist.seen
			end
		end
		if count == MOST_ARTISTS then
			if not insists then
				return nil
			end
			artists[idlest] = nil
			hide(idlest)
		end
		local whole = name or ""
		local short = string.sub(whole, 1, (utf8.offset(whole, NAME_LENGTH + 1) or #whole + 1) - 1)
		artists[viewer] = { name = short, tool = "pen", width = 3, color = "#14172b", at = { 0, 0 }, seen = 0 }
	end
	return artists[viewer]
end

local function press(viewer: string, artist: Artist, x: number)
	if x >= assert(world.get("clear")).state.rect[1] then
		artist.must_confirm = world.get(`confirm-{viewer}`) == nil
		if not artist.must_confirm then
			show(`confirm-{viewer}`, nil)
			world.draw("canvas", { shape = { rect = { world.width, world.height } }, erase = true })
		end
		return
	end
	-- A finger often misses a small button, so the nearest one counts.
	local choice, least = {} :: any, math.huge
	for _, button in world.find({ tag = "setting" }) do
		local distance = math.abs(button.x + button.state.width / 2 - x)
		if distance < least then
			choice, least = button.data, distance
		end
	end
	artist.tool = choice.tool or if choice.color and artist.tool == "eraser" then "pen" else artist.tool
	artist.width, artist.color, artist.is_marked = choice.width or artist.width, choice.color or artist.color, nil
	show(`confirm-{viewer}`, nil)
end

-- Outlines the artist's three choices, for that viewer alone.
local function mark_choices(viewer: string, artist: Artist)
	for _, button in world.find({ tag = "setting" }) do
		for _, setting in SETTINGS do
			if button.data[setting] == (artist :: any)[setting] then
				show(`{setting}-{viewer}`, {
					parent = "bar",
					shape = button.shape,
					x = button.x,
					y = button.y,
					stroke = "white",
					stroke_width = 3,
					viewers = { viewer },
				})
			end
		end
	end
	artist.is_marked = true
end

local function ask_to_confirm(viewer: string)
	local clear = assert(world.get("clear"))
	show(`confirm-{viewer}`, {
		parent = "bar",
		text = "Sure?",
		x = clear.x,
		y = clear.y,
		anchor = clear.anchor,
		size = clear.size,
		padding = clear.padding,
		fill = "#e5484d",
		ttl = CONFIRM_SECONDS,
		viewers = { viewer },
	})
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
end

function easel.on_any_pointer(self: Object, event: PointerEvent)
	local artist = if event.pointer_id == 0 then artist_of(self, event.viewer, event.name, true) else nil
	if not artist then
		return
	end
	-- A held pointer can leave the world, and a look has a largest size.
	local at = { math.round(math.clamp(event.x, -50, world.width + 50)), math.round(math.clamp(event.y, -50, world.height + 50)) }
	local trail = artist.trail
	if trail and is_freehand(artist) then
		table.insert(trail, artist.at)
	end
	artist.at, artist.seen = at, world.tick
	if event.action == "down" and event.button == 0 and not trail then
		if event.y >= assert(world.get("bar")).y then
			press(event.viewer, artist, event.x)
		else
			artist.trail, artist.has_painted = { at }, nil
			show("hint", nil)
		end
	elseif trail and event.buttons % 2 == 0 then
		-- A press is cancelled when it turns out to be the start of a pinch.
		if artist.has_painted or not event.cancelled then
			commit(artist)
		end
		artist.trail = nil
	elseif trail and #trail >= TRAIL_POINTS then
		commit(artist)
	end
end

-- The artist of one who leaves is kept, so that a reload keeps the tool.
function easel.on_viewer(self: Object, event: ViewerEvent)
	local artist = if event.role ~= "view" then artist_of(self, event.viewer, event.name, false) else nil
	if artist and event.type == "left" then
		artist.trail, artist.is_marked, artist.seen = nil, true, 0
		hide(event.viewer)
	elseif artist then
		artist.is_marked = nil
	end
end

-- A fast pointer moves many times in a tick, so its objects are brought up to date here.
function easel.update(self: Object)
	local artists: { [string]: Artist } = self.data.artists
	for viewer, artist in artists do
		if not artist.is_marked then
			mark_choices(viewer, artist)
		end
		if artist.must_confirm then
			ask_to_confirm(viewer)
			artist.must_confirm = nil
		end
		if artist.seen == world.tick then
			local trail = artist.trail
			show(`preview-{viewer}`, if trail then stroke(artist, trail) else nil)
			show_cursor(viewer, artist)
		end
	end
end

return easel
