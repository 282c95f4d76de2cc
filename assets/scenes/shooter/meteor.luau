--!strict
-- A meteor of `size` 1 to 3. It takes as many shots, and then breaks into two smaller ones.

local SPARKS = { "#fff3c4", "#ffd23f", "#ff9d57", "#b4c1cb" }
local STAR_CHANCE = 0.07

local meteor = {}

local function scatter(x: number, y: number, count: number)
	for _ = 1, count do
		local heading, speed, side = 2 * math.pi * world.random(), world.random(50, 240), world.random(3, 6)
		world.spawn({
			screen = "play",
			shape = { ellipse = { side, side } },
			fill = SPARKS[world.random(#SPARKS)],
			x = x,
			y = y,
			z = 3,
			vx = speed * math.cos(heading),
			vy = speed * math.sin(heading),
			tween = { to = { opacity = 0 }, duration = 0.5, ease = "in" },
			ttl = 0.5,
		})
	end
end

local function reward(self: Object)
	local game, points = assert(world.get("game")).data, 10 * self.data.size
	if game.phase ~= "playing" then
		return
	end
	game.score += points
	world.spawn({
		screen = "play",
		text = `+{points}`,
		color = "#ffd23f",
		anchor = { 0.5, 0.5 },
		x = self.x,
		y = self.y,
		z = 4,
		vy = -50,
		tween = { to = { opacity = 0 }, duration = 0.7, ease = "in" },
		ttl = 0.7,
	})
	if world.random() < STAR_CHANCE then
		world.spawn({
			screen = "play",
			sprite = "star",
			anchor = { 0.5, 0.5 },
			x = self.x,
			y = self.y,
			vy = 120,
			spin = 120,
			edge = { bottom = "terminate" },
			tags = { "falling" },
			hits = { "ship" },
		})
	end
end

function meteor.on_spawn(self: Object)
	self.sprite = `meteor{self.data.size}`
	self.anchor = { 0.5, 0.5 }
	self.spin = world.random(-90, 90)
	self.edge = { bottom = "terminate", left = "wrap", right = "wrap" }
	self.tags = { "meteor", "falling" }
	self.hits = { "ship", "shot" }
	self.data.strength = self.data.size
end

function meteor.on_collision(self: Object, other: Object)
	local data, is_shot = self.data, table.find(other.tags, "shot") ~= nil
	if self.terminate then
		return
	end
	data.strength = if is_shot then data.strength - 1 else 0
	if data.strength > 0 then
		self.tint = if data.strength == 1 then "#ffb09a" else "#ffdcc8"
		scatter(other.x, other.y, 3)
		return
	end
	self.terminate = true
	scatter(self.x, self.y, 8 * data.size)
	if not is_shot then
		return
	end
	reward(self)
	if data.size > 1 then
		for side = -1, 1, 2 do
			world.spawn({
				script = "meteor",
				screen = "play",
				x = self.x + 8 * data.size * side,
				y = self.y,
				vx = self.vx + world.random(40, 90) * side,
				vy = self.vy,
				data = { size = data.size - 1 },
			})
		end
	end
end

return meteor
