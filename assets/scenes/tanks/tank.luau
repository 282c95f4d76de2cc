--!strict
-- Drives, turns the turret, fires, and starts again elsewhere once it has been destroyed.

local players = require("players")
local driver = require("driver")

local SPEED, TURN_SPEED, TURRET_SPEED = 150, 170, 360
local SHELL_SPEED, BARREL = 520, 28
local RELOAD_TICKS = 25
local HEALTH_BAR_WIDTH = 140

local tank = {}

local function fire(self: Object, angle: number)
	local x, y = math.cos(math.rad(angle)), math.sin(math.rad(angle))
	world.spawn({
		x = self.x + BARREL / 2 * x,
		y = self.y + BARREL / 2 * y,
		vx = SHELL_SPEED * x,
		vy = SHELL_SPEED * y,
		shape = { ellipse = { 8, 8 } },
		anchor = { 0.5, 0.5 },
		fill = "#2b2413",
		hits = { "wall", "tank" },
		sensor = true,
		ttl = 1.5,
		script = "shell",
		data = { owner = self.id },
	})
end

local function show_state(self: Object)
	local data, health, score = self.data, world.get(`{self.id}-health`), world.get(`{self.id}-score`)
	if health and score and data.shown ~= `{data.health} {data.score}` then
		data.shown = `{data.health} {data.score}`
		local color = if data.health > 30 then "#6fdc7a" else "#ff7a66"
		health.tween = { to = { width = HEALTH_BAR_WIDTH * data.health / 100, fill = color }, duration = 0.2 }
		score.text = `💥 {data.score}`
	end
end

function tank.update(self: Object, dt: number)
	local data, hull, turret = self.data, assert(world.get(`{self.id}-hull`)), assert(world.get(`{self.id}-turret`))
	if data.health <= 0 then
		self:teleport(driver.free_place())
		data.health, data.route = 100, nil
	end
	local orders = if data.viewer then driver.player(self, hull.angle) else driver.bot(self, hull.angle)
	local heading = (hull.angle + TURN_SPEED * orders.steer * dt) % 360
	hull.angle = heading
	self.vx = SPEED * orders.throttle * math.cos(math.rad(heading))
	self.vy = SPEED * orders.throttle * math.sin(math.rad(heading))

	local turn = driver.turn(heading + turret.angle, orders.aim or heading)
	turret.angle = (turret.angle + math.clamp(turn, -TURRET_SPEED * dt, TURRET_SPEED * dt)) % 360
	if orders.fire and world.tick >= data.reloaded then
		data.reloaded = world.tick + RELOAD_TICKS
		fire(self, orders.aim or heading + turret.angle)
	end
	show_state(self)
end

function tank.on_terminate(self: Object)
	players.remove_belongings(self)
end

return tank
