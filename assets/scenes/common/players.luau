--!strict
-- Gives each viewer who may play an object of their own, and keeps it for them through a reload.

local AWAY_SECONDS = 60
local NAME_LENGTH = 14

local players = {}

function players.id_of(viewer: string): string
	return `player-{viewer}`
end

function players.of(viewer: string): Object?
	return world.get(players.id_of(viewer))
end

-- The first `length` characters of a text.
function players.shorten(text: string, length: number): string
	return string.sub(text, 1, (utf8.offset(text, length + 1) or #text + 1) - 1)
end

-- Shows the controls on the screen to the players alone.
local function show_controls()
	local ids = {}
	for _, viewer in world.viewers() do
		if viewer.role ~= "view" then
			table.insert(ids, viewer.id)
		end
	end
	assert(world.screen("controls")).viewers = ids
end

-- Whether this is the first call for a viewer in this tick. A quick reload joins twice in one, and `world.get` does not
-- find what the first has spawned until the tick ends.
local function is_first_arrival(game: Object, viewer: string): boolean
	if game.data.arrived_at ~= world.tick then
		game.data.arrived_at, game.data.arrived = world.tick, {}
	end
	local is_first = not game.data.arrived[viewer]
	game.data.arrived[viewer] = true
	return is_first
end

-- Call this from `on_viewer`. `spawn` makes the object of a new player, which needs the tag "player". Its `number` counts
-- the players that have joined, from 1.
function players.on_viewer(game: Object, event: ViewerEvent, zoom: number, spawn: (id: string, viewer: string, name: string, number: number) -> ())
	show_controls()
	local player, viewer = players.of(event.viewer), world.viewer(event.viewer)
	if player then
		local is_away = event.type == "left"
		player.ttl, player.opacity = if is_away then AWAY_SECONDS else nil, if is_away then 0.4 else 1
	end
	if event.type == "left" or not viewer then
		return
	end
	if event.role == "view" then
		local first = world.find({ tag = "player" })[1]
		viewer.follow = if first then first.id else "start"
	else
		if not player and is_first_arrival(game, event.viewer) then
			local name = players.shorten(event.name or `Guest {world.random(10, 99)}`, NAME_LENGTH)
			game.data.joined = (game.data.joined or 0) + 1
			spawn(players.id_of(event.viewer), event.viewer, name, game.data.joined)
		end
		viewer.follow = players.id_of(event.viewer)
	end
	viewer.zoom = zoom
end

-- Call this from a player's `on_terminate`. It removes the objects that have the player's id as a tag.
function players.remove_belongings(player: Object)
	for _, object in world.find({ tag = player.id }) do
		object.terminate = true
	end
end

-- 1 or -1 while the viewer holds a key of one list and none of the other, and otherwise 0.
function players.axis(viewer: string, less: { string }, more: { string }): number
	local function held(codes: { string }): number
		for _, code in codes do
			if world.key_down(code, viewer) then
				return 1
			end
		end
		return 0
	end
	return held(more) - held(less)
end

return players
