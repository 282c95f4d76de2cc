--!strict
-- Makes the tanks of players and bots, and passes each player's aim and trigger on to their tank.

local players = require("players")
local driver = require("driver")

local ZOOM = 1
local BOTS = { "Rusty", "Bolt", "Sprocket" }
local COLORS = { "#5aa9ff", "#6fdc7a", "#ffd23f", "#d79bff", "#5fe0d0" }
local BOT_COLOR = "#ff7a66"

local game = {}

-- The hull is a group, so that the turret turns with it and the name does not.
local function spawn_tank(id: string, name: string, color: string, viewer: string?)
	local x, y = driver.free_place()
	world.spawn({
		id = id,
		x = x,
		y = y,
		z = 1,
		hitbox = { -15, -15, 30, 30 },
		on_collision = "stop",
		tags = { "tank", "player" },
		script = "tank",
		data = { viewer = viewer, name = name, color = color, health = 100, score = 0, reloaded = 0 },
	})
	local centred = { 0.5, 0.5 }
	local shadow: Shadow = { color = "#0006", blur = 4, offset = { 2, 3 } }
	world.spawn({ id = `{id}-hull`, parent = id, group = true, sprite = "hull", anchor = centred, tint = color, shadow = shadow })
	world.spawn({ id = `{id}-turret`, parent = `{id}-hull`, sprite = "turret", anchor = centred, tint = color })
	world.spawn({ parent = id, text = name, y = -28, anchor = { 0.5, 1 }, size = 12, weight = 700, color = "#2b2413" })
end

local function spawn_player(id: string, viewer: string, name: string, number: number)
	spawn_tank(id, name, COLORS[(number - 1) % #COLORS + 1], viewer)
	local hud = `{id}-hud`
	local panel: Shape = { rect = { 240, 44 }, radius = 8 }
	world.spawn({ id = hud, screen = "hud", viewers = { viewer }, tags = { id }, x = 12, y = 12, shape = panel, fill = "#0b1024a0" })
	world.spawn({ parent = hud, x = 12, y = 15, shape = { rect = { 140, 14 }, radius = 4 }, fill = "#fff3" })
	world.spawn({ id = `{id}-health`, parent = hud, x = 12, y = 15, shape = { rect = { 140, 14 }, radius = 4 }, fill = "#6fdc7a" })
	world.spawn({ id = `{id}-score`, parent = hud, x = 228, y = 22, anchor = { 1, 0.5 }, text = "💥 0", size = 20, weight = 700 })
	world.spawn({
		id = `{id}-draft`,
		screen = "hud",
		viewers = { viewer },
		tags = { id },
		dock = { 0.5, 0.35 },
		anchor = { 0.5, 0.5 },
		text = "",
		visible = false,
		size = 18,
		wrap_width = 300,
		padding = 8,
		fill = "#0b1024e0",
	})
	world.spawn({
		screen = "hud",
		viewers = { viewer },
		dock = { 0.5, 0.7 },
		anchor = { 0.5, 0.5 },
		text = "Drive with the arrows or WASD.\nAim with the pointer, and click or press Space.\nEnter opens the chat.",
		align = "center",
		size = 14,
		padding = 10,
		fill = "#0b1024c0",
		ttl = 6,
	})
end

function game.on_spawn(_self: Object)
	for _, name in BOTS do
		spawn_tank(`bot-{name}`, name, BOT_COLOR, nil)
	end
end

function game.on_viewer(self: Object, event: ViewerEvent)
	players.on_viewer(self, event, ZOOM, spawn_player)
	local viewer = world.viewer(event.viewer)
	if viewer and viewer.follow == "start" then
		viewer.follow = `bot-{BOTS[1]}`
	end
end

function game.on_key(_self: Object, event: KeyEvent)
	local tank = players.of(event.viewer)
	local is_typing = tank and tank.data.typing
	if tank and event.code == "Space" and not is_typing then
		tank.data.button = event.action == "down" or nil
		tank.data.pressed = if event.action == "down" then world.tick else tank.data.pressed
	end
end

function game.on_any_pointer(_self: Object, event: PointerEvent)
	local tank, target = players.of(event.viewer), world.get(event.id)
	if not tank or event.action == "leave" then
		return
	end
	if target and target.screen == "controls" then
		tank.data.aim = nil
	else
		tank.data.aim = math.deg(math.atan2(event.y - tank.y, event.x - tank.x))
		tank.data.pressed = if event.action == "down" then world.tick else tank.data.pressed
	end
end

return game
