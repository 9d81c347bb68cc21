# Fibers that hold objects while they are parked, finalizers, weak references and fork. Built with
# -Dpreview_mt, the fibers run on several threads.
require "weak_ref"

class Tree
  @children : Array(Tree)

  def initialize(depth : Int32)
    @children = Array(Tree).new(depth == 0 ? 0 : 2) { Tree.new(depth - 1) }
  end

  def leaves : Int32
    @children.empty? ? 1 : @children.sum(&.leaves)
  end
end

class Resource
  @@closed = Atomic(Int32).new(0)
  @tree = Tree.new(3)

  def self.closed : Int32
    @@closed.get
  end

  def finalize
    @@closed.add(1) if @tree.leaves == 8
  end
end

def soon(&) : Bool
  (1..50).any? { GC.collect; yield }
end

sums = Channel(Int32).new
64.times do |id|
  spawn do
    kept = Tree.new(6)
    sums.send((0...30).sum { |turn| Fiber.yield; GC.collect if turn == id; Tree.new(5).leaves + kept.leaves })
  end
end
puts "fibers: #{(0...64).sum { sums.receive }}"

1000.times { Resource.new }
puts "finalizers: #{soon { Resource.closed > 900 }}"

kept = Array.new(100) { Tree.new(1) }
references = (kept + Array.new(1000) { Tree.new(1) }).map { |tree| WeakRef.new(tree) }
GC.collect
puts "weak references: #{references.first(100).map(&.value) == kept}"

{% unless flag?(:preview_mt) %}
  child = Process.fork do
    20.times { Tree.new(10); GC.collect }
    LibC._exit(kept.sum(&.leaves))
  end
  puts "fork: #{child.wait.exit_code}"
{% end %}
