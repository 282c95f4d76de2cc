-- Finds a path across a square of 256 by 256 cells of 16 pixels, and records its length.
local FAR = 255 * 16

local router = {}

function router.update(self: Object)
	local path = world.path({ from = self, to = { self.x + FAR, self.y + FAR }, map = "level" })
	self.data.length = if path then #path else 0
end

return router
