--!strict
-- A player's fox: it runs, jumps, takes coins and treads on slimes.

local players = require("players")

local SPEED, JUMP_SPEED, BOUNCE_SPEED = 120, 370, 260
-- A jump counts this many ticks before a landing, and after the fox has left the ground.
local GRACE_TICKS = 6
local RETURN_SECONDS = 10

local hero = {}

local function has_tag(object: Object, tag: string): boolean
	return table.find(object.tags, tag) ~= nil
end

-- Whether there is ground to both sides, and no danger close by.
local function is_safe(self: Object): boolean
	for _, side in { -16, 16 } do
		local x = self.x + side
		if not world.raycast({ from = { x, self.y - 2 }, to = { x, self.y + 2 }, tags = { "ground" } }) then
			return false
		end
	end
	return #world.near(self.x, self.y, 48, "hazard") == 0 and #world.near(self.x, self.y, 120, "slime") == 0
end

local function go_to(self: Object, x: number, y: number)
	self:teleport(x, y)
	self.vy, self.tween = 0, { to = { scale = 1.4 }, duration = 0.1, yoyo = true }
end

-- Takes a coin or a slime out of the game for a while.
local function hide(object: Object)
	object.opacity = 0
	object.tween = { { duration = RETURN_SECONDS }, { to = { opacity = 1 }, duration = 0.3 } }
end

local function announce(self: Object, text: string)
	world.spawn({
		screen = "hud",
		viewers = { self.data.viewer },
		dock = { 0.5, 0.3 },
		anchor = { 0.5, 0.5 },
		text = text,
		size = 16,
		padding = 10,
		align = "center",
		fill = "#0b1024c0",
		ttl = 4,
	})
end

function hero.on_spawn(self: Object)
	self.data.started = world.time
	announce(self, "Run with ← →, and jump with Space.\nFind the flag!")
end

function hero.update(self: Object)
	local data, on_floor = self.data, self.state.on_floor
	local direction = players.axis(data.viewer, { "ArrowLeft", "KeyA" }, { "ArrowRight", "KeyD" })
	if data.stick and math.abs(data.stick[1]) > 0.2 then
		direction = math.sign(data.stick[1])
	end
	self.vx = SPEED * direction
	if direction ~= 0 then
		self.scale = { direction, 1 }
	end

	data.grounded = if on_floor then world.tick else data.grounded
	local pressed: number, grounded: number = data.pressed or -math.huge, data.grounded or -math.huge
	if world.tick - math.min(pressed, grounded) <= GRACE_TICKS then
		self.vy, data.pressed, data.grounded = -JUMP_SPEED, nil, nil
	elseif not data.button and self.vy < -BOUNCE_SPEED then
		-- A short press gives a low jump.
		self.vy = -BOUNCE_SPEED
	end
	self.animation = if not on_floor then "jump" elseif direction ~= 0 then "walk" else "idle"

	if on_floor and world.tick % 10 == 0 and is_safe(self) then
		data.safe = { self.x, self.y }
	end
	local score = world.get(`{self.id}-score`)
	if score then
		score.text = string.format("🪙 %d   ⏱️ %d", data.coins, math.floor(world.time - data.started))
	end
end

function hero.on_collision(self: Object, other: Object)
	local data = self.data
	if other.opacity < 1 then
		return
	elseif has_tag(other, "coin") then
		data.coins += 1
		hide(other)
	elseif has_tag(other, "slime") and self.vy > 0 and not self.state.on_floor then
		self.vy = -BOUNCE_SPEED
		hide(other)
	elseif has_tag(other, "slime") or has_tag(other, "hazard") then
		go_to(self, data.safe[1], data.safe[2])
	elseif has_tag(other, "goal") then
		local start, seconds = assert(world.get("start")), world.time - data.started
		announce(self, string.format("🏁 %d coins in %.1f seconds", data.coins, seconds))
		world.emit("finished", { name = data.name, coins = data.coins, seconds = seconds })
		data.coins, data.started, data.safe = 0, world.time, { start.x, start.y }
		go_to(self, start.x, start.y)
	end
end

function hero.on_terminate(self: Object)
	players.remove_belongings(self)
end

return hero
