--!strict
-- Runs the show: the screens, who has a ship, the rain of meteors and the score.

local COLORS = { "#7fe3f0", "#ffd23f", "#ff8fc0", "#9dff8a", "#c9a4ff", "#ffab6b" }
local LIVES = 3
local MOST_SHIPS = 64
local NAME_LENGTH = 12
local WAVE_SECONDS = 15
-- How long a game waits for its players when all have lost their connection.
local GRACE_SECONDS = 20

-- For each phase, the order that each key gives.
local KEYS: { [string]: { [string]: string } } = {
	title = { Enter = "start", Space = "start" },
	playing = { KeyP = "pause", Escape = "pause" },
	paused = { KeyP = "resume", Escape = "resume", Enter = "resume", KeyQ = "quit" },
	over = { Enter = "start" },
}

local game = {}

local function get(id: string): Object
	return assert(world.get(id), `the scene has no object "{id}"`)
end

local function between(low: number, high: number): number
	return low + (high - low) * world.random()
end

local function enter(self: Object, phase: string)
	self.data.phase = phase
	local shown: { [string]: boolean } = {
		title = phase == "title",
		hud = phase ~= "title",
		pause = phase == "paused",
		game_over = phase == "over",
	}
	for name, visible in shown do
		assert(world.screen(name)).visible = visible
	end
end

local function start(self: Object)
	local data = self.data
	data.score, data.seconds, data.alone, data.away = 0, 0, 0, {}
	for _, falling in world.find({ tag = "falling" }) do
		falling.terminate = true
	end
	for _, ship in world.find({ tag = "ship" }) do
		ship.data.lives, ship.data.shield, ship.data.triple = LIVES, 1.5, 0
	end
	enter(self, "playing")
	world.emit("started")
end

local function finish(self: Object)
	local data = self.data
	get("result").text = `{data.score} points{if data.score > data.best then ", a new best!" else ""}`
	data.best = math.max(data.best, data.score)
	enter(self, "over")
	world.emit("game_over", { score = data.score })
end

local function obey(self: Object, order: string?)
	local phase = self.data.phase
	if order == "start" and (phase == "title" or phase == "over") then
		start(self)
	elseif order == "pause" and phase == "playing" then
		enter(self, "paused")
	elseif order == "resume" and phase == "paused" then
		enter(self, "playing")
	elseif order == "quit" and phase == "paused" then
		finish(self)
	end
end

local function short(name: string?): string
	local whole = name or ""
	return string.sub(whole, 1, (utf8.offset(whole, NAME_LENGTH + 1) or #whole + 1) - 1)
end

local function count(entries: { [string]: any }): number
	local found = 0
	for _ in pairs(entries) do
		found += 1
	end
	return found
end

-- A spawned object joins only when the tick ends, so viewers queue here and `update` gives each one ship.
local function invite(self: Object, viewer: string, name: string?, role: Role?)
	local ship, waiting = world.get(`ship-{viewer}`), self.data.waiting
	if role ~= "view" and (not ship or ship.terminate) and #world.find({ tag = "ship" }) + count(waiting) < MOST_SHIPS then
		waiting[viewer] = short(name)
	end
end

-- Takes what a player had when they left: by their id, or by their name if they have come back from another page.
local function take_back(self: Object, viewer: string, label: string): any
	local away: { [string]: any } = self.data.away
	local key = viewer
	for other, left in away do
		if not away[key] and label ~= "" and left.name == label then
			key = other
		end
	end
	local left = away[key]
	away[key] = nil
	return left
end

local function launch(self: Object, viewer: string, label: string)
	local data, id = self.data, `ship-{viewer}`
	local left = take_back(self, viewer, label) or { lives = LIVES, x = (400 + 130 * data.ships) % 720, y = 520 }
	local color = left.color or COLORS[data.ships % #COLORS + 1]
	data.ships += 1
	world.spawn({
		id = id,
		script = "ship",
		screen = "play",
		sprite = "fighter",
		tint = color,
		x = left.x,
		y = left.y,
		z = 2,
		anchor = { 0.5, 0.5 },
		edge = "stop",
		tags = { "ship" },
		hits = { "falling" },
		data = { viewer = viewer, name = label, color = color, lives = left.lives, shield = 1.5, triple = 0, reload = 0 },
	})
end

local function drop_meteor(wave: number, ships: { Object })
	local x, speed = between(20, world.width - 20), between(80, 130) + 18 * wave
	local drift = between(-40, 40)
	-- Some are aimed, so that no corner is safe.
	if #ships > 0 and world.random() < 0.3 then
		local ship = ships[world.random(#ships)]
		drift = math.clamp((ship.x - x) * speed / (ship.y + 60), -speed, speed)
	end
	local size = world.random(3)
	world.spawn({ script = "meteor", screen = "play", x = x, y = -60, vx = drift, vy = speed, data = { size = size } })
end

local function play(self: Object, dt: number)
	local data, ships, flying = self.data, world.find({ tag = "ship" }), {}
	for _, ship in ships do
		if ship.data.lives > 0 then
			table.insert(flying, ship)
		end
	end
	data.alone = if #ships == 0 then data.alone + dt else 0
	if #flying == 0 then
		if next(data.waiting) == nil and (#ships > 0 or data.alone > GRACE_SECONDS) then
			finish(self)
		end
		return
	end
	data.seconds += dt
	local wave = data.seconds // WAVE_SECONDS + 1
	get("wave").text = `Wave {wave}`
	if world.random() < (0.9 + 0.45 * wave) * math.sqrt(#flying) * dt then
		drop_meteor(wave, flying)
	end
end

function game.on_spawn(self: Object)
	self.data.waiting, self.data.away, self.data.ships = {}, {}, 0
end

function game.on_viewer(self: Object, event: ViewerEvent)
	if event.type == "joined" then
		invite(self, event.viewer, event.name, event.role)
		return
	end
	local data, ship = self.data, world.get(`ship-{event.viewer}`)
	data.waiting[event.viewer] = nil
	if ship then
		ship.terminate = true
		-- Who comes back during the game goes on with the same lives.
		if (data.phase == "playing" or data.phase == "paused") and count(data.away) < MOST_SHIPS then
			local own = ship.data
			data.away[event.viewer] = { name = own.name, color = own.color, lives = own.lives, x = ship.x // 1, y = ship.y // 1 }
		end
	end
end

function game.on_key(self: Object, event: KeyEvent)
	if event.action == "down" then
		-- A viewer who found every ship taken tries again.
		invite(self, event.viewer, event.name, event.role)
		obey(self, KEYS[self.data.phase][event.code])
	end
end

-- The pointer or finger that was pressed last steers its viewer's ship, until it is released.
function game.on_any_pointer(self: Object, event: PointerEvent)
	local ship, is_held = world.get(`ship-{event.viewer}`), event.buttons % 2 == 1
	if not ship then
		return
	end
	local goal, pressed = ship.data.goal, world.get(event.id)
	local is_button = pressed ~= nil and (pressed.script == "button" or pressed.parent == "pause-button")
	local starts = event.action == "down" and self.data.phase ~= "paused" and not is_button
	if starts or goal and goal.pointer_id == event.pointer_id then
		ship.data.goal = if is_held then { x = event.x, y = event.y, pointer_id = event.pointer_id } else nil
	end
end

function game.update(self: Object, dt: number)
	local data = self.data
	obey(self, data.order)
	data.order = nil
	if data.phase == "playing" then
		play(self, dt)
	elseif data.phase ~= "paused" and world.random() < 0.6 * dt then
		drop_meteor(0, {})
	end
	get("score").text = tostring(data.score)
	get("best").text = `Best {data.best}`
	for viewer, label in pairs(data.waiting) do
		launch(self, viewer, label)
	end
	table.clear(data.waiting)
end

return game
