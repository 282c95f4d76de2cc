-- Fails in many ways. The object with `data.launches` spawns one object for each mistake.

local calls = 0

local MISTAKES = {
	function() error("on purpose") end,
	function() error({ code = 7 }) end,
	function(self) return self.data.missing.field end,
	function(self) self.sprit = "ball" end,
	function(self) self.sprite = "bal" end,
	function(self) self.x = "far" end,
	function(self) self.vx = 0 / 0 end,
	function(self) self.y = 1e10 end,
	function(self) self.id = "other" end,
	function(self) self.parent = self.id end,
	function(self) self.parent = "nobody" end,
	function(self) self.screen = "nowhere" end,
	function(self) self.script = "none" end,
	function(self) self.scale = 1e9 self.sprite = "ball" end,
	function(self) self.tween = { to = { vx = 1 }, duration = 1 } end,
	function(self) self.data.callback = print end,
	function(self) self.data.long = string.rep("x", 17000) end,
	function(self) table.insert(self.tags, "frozen") end,
	function() calls += 1 end,
	function() return world.tik end,
	function() world.spawn({ id = "wall" }) end,
	function() world.spawn({ parent = "nobody" }) end,
	function() world.spawn({ screen = "nowhere" }) end,
	function() world.spawn({ text = "kept", size = 8, x = 100 }).opacity = 7 end,
	function()
		local first = world.spawn({})
		first.parent = world.spawn({ parent = first.id }).id
	end,
	function() world.find({ colour = "red" }) end,
	function() world.draw("none", {}) end,
	function() world.draw("canvas", { { sprite = "ball" }, { sprite = "none" } }) end,
	function() world.screen("hud").colour = 1 end,
	function() world.random(5, 1) end,
	function() world.emit("", 1) end,
	function() world.key_down({}) end,
	function()
		local function recurse() return 1 + recurse() end
		recurse()
	end,
}

local failing = {}

function failing.update(self)
	if self.data.launches then
		if MISTAKES[world.tick] then
			world.spawn({ script = "failing", data = { mistake = world.tick } })
		end
	else
		self.x += 1
		world.emit("caught", { pcall(function() self.opacity = "clear" end) })
		MISTAKES[self.data.mistake](self)
		self.y += 1
	end
end

return failing
