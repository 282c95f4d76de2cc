-- Writes to stored objects in every way. `data.role` chooses the kind of write.

local roles = {}

function roles.velocity(self, tick, dt)
	if tick % 30 < 10 then
		self.vx, self.vy = self.vx + math.cos(tick) * 9, self.vy + 40 * dt
	elseif tick % 30 == 12 then
		self.vx, self.vy = 0, 0
	elseif tick % 30 == 25 then
		self.vy = -7.5
	elseif tick % 30 == 27 then
		self.vx = -self.vx
	end
end

function roles.numbers(self, tick)
	local field = ({ "x", "y", "vx", "vy", "ax", "ay", "spin", "z" })[tick % 11]
	if field then
		self[field] = if tick % 5 == 0 then 0 else self[field] / 2 + world.random() * 60
	elseif tick % 33 == 0 then
		self.ax, self.spin, self.vy = nil, nil, nil
	end
end

function roles.tween(self, tick)
	if tick == 2 then
		self.tween = {
			{ to = { x = 160, angle = 350 }, duration = 0.2, ease = "out", turn = "shortest", notify = true },
			{ duration = 0.05 },
			{ to = { scale = 1.5, opacity = 0.6 }, duration = 0.2, notify = true },
		}
	elseif tick == 6 then
		-- The tween does not move y, so it goes on.
		self.y += 11
	elseif tick == 40 then
		self.tween = { to = { x = 20, y = 70 }, duration = 1, ease = "in_out" }
	elseif tick == 55 then
		-- This cancels the tween.
		self.x += 1
	end
end

function roles.motion(self, tick)
	if tick == 1 then
		self.motion = { kind = "orbit", center = { 150, 60 }, radius = { 30, 15 }, period = 0.7 }
	elseif tick == 10 then
		self.x = 0
	elseif tick == 25 then
		self.vx = -40
		self.motion = { kind = "wave", center = 60, amplitude = 12, wavelength = 30 }
	elseif tick == 50 then
		self.motion = { kind = "path", points = { { 90, 60 }, { 120, 90 }, { 60, 90 } }, speed = 300, face = true, notify = true }
	elseif tick == 110 then
		self.motion = nil
	end
end

local FIELD_WRITES = {
	{ "anchor", { 0.5, 0.5 } }, { "angle", 30 }, { "scale", { -1, 1.5 } }, { "pivot", { 0, 1 } }, { "opacity", 0.7 },
	{ "tint", "#f80" }, { "smooth", false }, { "frame", 0 }, { "visible", false }, { "visible" }, { "edge", { left = "stop" } },
	{ "collide", "box" }, { "on_collision", "stop" }, { "tags", { "a", "b" } }, { "hits", { "wall" } }, { "sensor", true },
	{ "sweep", true }, { "ttl", 60 }, { "draggable", true }, { "clip", true }, { "text", "one two three" }, { "size", 11 },
	{ "color", "lime" }, { "align", "center" }, { "wrap_width", 40 }, { "padding", 3 }, { "fill", "navy" }, { "font" },
	{ "shape", { polygon = { { 0, 0 }, { 30, 5 }, { 10, 25 } } } }, { "stroke", "white" }, { "stroke_width", 2.5 },
	{ "tags", {} }, { "hits" }, { "ttl" }, { "scale" }, { "sprite", "checker" }, { "angle" },
}

function roles.fields(self, tick)
	local write = FIELD_WRITES[(tick - 1) % #FIELD_WRITES + 1]
	self[write[1]] = write[2]
	world.emit("field", { name = write[1], value = self[write[1]], state = self.state })
end

function roles.data(self, tick)
	local data = self.data
	data.count += 0.25
	if tick % 7 == 0 then
		table.insert(data.nested.list, tick)
		data[`key{tick % 3}`] = if tick % 2 == 0 then "text" else nil
	elseif tick % 31 == 0 then
		self.data = { role = "data", count = -data.count, nested = { list = { true } } }
	end
end

function roles.hierarchy(self, tick)
	if tick == 8 then
		self.parent = "gliding"
		self.x, self.y = 12, 40
	elseif tick == 30 then
		self.parent = nil
		self.screen = "hud"
	elseif tick == 60 then
		self.screen = nil
	elseif tick > 60 then
		self.x += 0.5
	end
end

-- "still" stands for long enough to fall asleep between these writes.
function roles.others(self, tick)
	local still = world.get("still")
	if tick == 3 then
		still.data.count += 1
		world.emit("size", { world.width, world.height, world.get("nobody") == nil, world.get(nil) == nil })
	elseif tick == 140 then
		still.x -= 75
	elseif tick == 150 then
		still.vy = -30
		still.script = "bouncer"
	elseif tick % 20 == 0 then
		local found = {}
		for _, query in { {}, { tag = "shot" }, { screen = "hud" }, { rect = { 100, 20, 120, 100 }, tag = "shot" } } do
			table.insert(found, #world.find(query))
		end
		print(tick, table.concat(found, " "), world.random(6), math.random(-3, 3))
		for index, shot in world.find({ tag = "shot" }) do
			shot.z = index % 3
			shot.terminate = index == 2
		end
	end
end

local writer = {}

function writer.update(self, dt)
	roles[self.data.role](self, world.tick, dt)
end

function writer.on_arrived(self)
	self.data.arrivals = (self.data.arrivals or 0) + 1
	self.tint = "#8f8"
	if self.data.role == "motion" then
		self.motion = { kind = "orbit", center = { 60, 80 }, radius = 10, period = -1 }
	end
end

return writer
