-- A match clock. It follows `world.time`, and so stays right when the server is held up.

local clock = {}

function clock.update(self: Object)
	local seconds = math.floor(self.data.offset + world.time)
	if seconds ~= self.data.shown then
		self.data.shown = seconds
		self.text = string.format("%d:%02d", seconds // 60, seconds % 60)
	end
end

return clock
