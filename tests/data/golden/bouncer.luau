-- Reacts to contacts, and to its own end.

local bouncer = {}

function bouncer.on_spawn(self)
	self.data.hits = self.data.hits or 0
	self.data.was_new = self.state.is_new
end

function bouncer.on_collision(self, other)
	self.data.hits += 1
	self.spin = 90
	other.data.touched_by = self.id
	if self.data.hits > 3 then
		self.terminate = true
	end
end

function bouncer.on_separation(self, other)
	self.vy += 5
	world.emit("apart", { self.id, other.id, other.x, self.state.age })
end

function bouncer.on_terminate(self, reason)
	world.emit("gone", { id = self.id, reason = reason, data = self.data, x = self.x })
	world.get("spawner").data[reason] = world.tick
	if reason ~= "parent" then
		world.spawn({ shape = { ellipse = { 6, 6 } }, fill = "orange", x = self.x, y = self.y, ttl = 0.2 })
		world.draw("canvas", { sprite = "ball", scale = 0.25, x = self.x % 90, y = self.y % 60 })
	end
end

return bouncer
