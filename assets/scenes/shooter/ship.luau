--!strict
-- One viewer's ship. `shield`, `triple` and `reload` are the seconds that are left of each.

local SPEED = 340
local RELOAD_SECONDS = 0.17
local SHOT_SPEED = 720

local ship = {}

local function held(self: Object, arrow: string, letter: string): number
	return if world.key_down(arrow, self.data.viewer) or world.key_down(letter, self.data.viewer) then 1 else 0
end

local function steer(self: Object, dt: number)
	local x = held(self, "ArrowRight", "KeyD") - held(self, "ArrowLeft", "KeyA")
	local y = held(self, "ArrowDown", "KeyS") - held(self, "ArrowUp", "KeyW")
	local goal = self.data.goal
	if goal then
		x, y = (goal.x - self.x) / 40, (goal.y - self.y) / 40
	end
	local pace, grip = SPEED / math.max(math.sqrt(x * x + y * y), 1), math.min(16 * dt, 1)
	self.vx += (x * pace - self.vx) * grip
	self.vy += (y * pace - self.vy) * grip
	self.angle = 4 * math.round(self.vx / 100)
end

local function fire(self: Object)
	local spread = if self.data.triple > 0 then 1 else 0
	for side = -spread, spread do
		world.spawn({
			screen = "play",
			shape = { rect = { 4, 18 }, radius = 2 },
			fill = self.data.color,
			anchor = { 0.5, 0.5 },
			angle = 10 * side,
			x = self.x + 16 * side,
			y = self.y - 24,
			vx = 0.18 * SHOT_SPEED * side,
			vy = -SHOT_SPEED,
			edge = "terminate",
			tags = { "shot" },
			hits = { "meteor" },
			on_collision = "terminate",
		})
	end
	self.data.reload = RELOAD_SECONDS
end

function ship.on_spawn(self: Object)
	world.spawn({ id = `{self.id}-label`, parent = self.id, text = "", y = 40, anchor = { 0.5, 0 }, size = 13, color = self.data.color })
	-- Only its own viewer sees this ring, and so finds the ship among the others.
	world.spawn({
		id = `{self.id}-you`,
		parent = self.id,
		shape = { ellipse = { 76, 76 } },
		stroke = self.data.color,
		opacity = 0.35,
		anchor = { 0.5, 0.5 },
		viewers = { self.data.viewer },
	})
end

function ship.update(self: Object, dt: number)
	local data = self.data
	data.shield, data.triple, data.reload = math.max(data.shield - dt, 0), math.max(data.triple - dt, 0), math.max(data.reload - dt, 0)
	self.visible = data.lives > 0
	self.collide = if data.lives > 0 then "pixel" else "none"
	self.opacity = if data.shield * 8 % 2 > 1 then 0.3 else 1
	local label = world.get(`{self.id}-label`)
	if label then
		label.text = `{data.name}{if data.name == "" then "" else " "}{string.rep("♥", data.lives)}`
	end
	steer(self, dt)
	if data.lives > 0 and data.reload == 0 and (data.goal or world.key_down("Space", self.data.viewer)) then
		fire(self)
	end
end

function ship.on_collision(self: Object, other: Object)
	local data, game = self.data, assert(world.get("game")).data
	if not table.find(other.tags, "meteor") then
		other.terminate = true
		data.triple = 10
	elseif data.shield == 0 and data.lives > 0 and game.phase == "playing" then
		data.lives -= 1
		data.shield, data.triple = 2.5, 0
		world.spawn({
			screen = "play",
			shape = { ellipse = { 60, 60 } },
			stroke = data.color,
			stroke_width = 4,
			anchor = { 0.5, 0.5 },
			x = self.x,
			y = self.y,
			tween = { to = { scale = 3, opacity = 0 }, duration = 0.5, ease = "out" },
			ttl = 0.5,
		})
		world.emit("hit", { viewer = data.viewer, lives = data.lives })
	end
end

return ship
