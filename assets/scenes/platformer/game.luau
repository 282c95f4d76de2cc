--!strict
-- Gives each player a fox and a score that only they see, and passes the keys that jump on to the fox.

local players = require("players")

local ZOOM = 2
local JUMP_KEYS = { "Space", "ArrowUp", "KeyW" }
local TINTS = { "white", "#b8ffd0", "#c8d4ff", "#ffe9a0", "#ffc4ec" }

local game = {}

local function spawn(id: string, viewer: string, name: string, number: number)
	local start = assert(world.get("start"))
	world.spawn({
		id = id,
		x = start.x,
		y = start.y,
		z = 1,
		sprite = "hero",
		smooth = false,
		anchor = { 0.5, 1 },
		tint = TINTS[(number - 1) % #TINTS + 1],
		hitbox = { -5, -14, 10, 14 },
		ay = 900,
		on_collision = "slide",
		edge = { left = "stop", right = "stop" },
		hits = { "solid", "coin", "slime", "hazard", "goal" },
		tags = { "player" },
		script = "hero",
		data = { viewer = viewer, name = name, coins = 0, safe = { start.x, start.y } },
	})
	world.spawn({ parent = id, text = name, y = -18, anchor = { 0.5, 1 }, size = 6, weight = 700, stroke = "#0b1024", padding = 1 })
	world.spawn({
		id = `{id}-score`,
		screen = "hud",
		viewers = { viewer },
		tags = { id },
		x = 12,
		y = 12,
		text = "",
		size = 20,
		padding = 8,
		weight = 700,
		tabular_digits = true,
		fill = "#0b1024a0",
	})
end

function game.on_viewer(self: Object, event: ViewerEvent)
	players.on_viewer(self, event, ZOOM, spawn)
end

function game.on_key(_self: Object, event: KeyEvent)
	local player = players.of(event.viewer)
	if player and table.find(JUMP_KEYS, event.code) then
		player.data.button = event.action == "down" or nil
		player.data.pressed = if event.action == "down" then world.tick else player.data.pressed
	end
end

return game
