//! A tree that grows by leaves and answers ancestor questions in logarithmic time.
//!
//! Each node keeps one far pointer, spaced as in Myers, "An applicative random-access stack" (1983).

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    parent: u32,
    far: u32,
    depth: u32,
}

/// Nodes are numbers below the size given to [`Tree::reset`]. Each is a root until it is attached.
#[derive(Debug, Default)]
pub(super) struct Tree {
    links: Vec<Link>,
}

impl Tree {
    pub(super) fn reset(&mut self, size: usize) {
        self.links.clear();
        self.links.extend((0..size as u32).map(|node| Link { parent: node, far: node, depth: 0 }));
    }

    fn link(&self, node: u32) -> Link {
        self.links[node as usize]
    }

    /// Attaches a node that has no children yet.
    pub(super) fn attach(&mut self, node: u32, parent: u32) {
        let above = self.link(parent);
        let far = self.link(above.far);
        let is_evenly_spaced = above.depth - far.depth == far.depth - self.link(far.far).depth;
        let far = if is_evenly_spaced { far.far } else { parent };
        self.links[node as usize] = Link { parent, far, depth: above.depth + 1 };
    }

    pub(super) fn parent(&self, node: u32) -> u32 {
        self.link(node).parent
    }

    pub(super) fn depth(&self, node: u32) -> u32 {
        self.link(node).depth
    }

    /// The ancestor at a depth, or the node itself if it is no deeper.
    pub(super) fn ancestor_at(&self, mut node: u32, depth: u32) -> u32 {
        while self.depth(node) > depth {
            let Link { parent, far, .. } = self.link(node);
            node = if self.depth(far) >= depth { far } else { parent };
        }
        node
    }

    /// Whether `node` is `ancestor` or lies below it.
    pub(super) fn contains(&self, ancestor: u32, node: u32) -> bool {
        self.ancestor_at(node, self.depth(ancestor)) == ancestor
    }

    /// The deepest node that contains both. They must have one root.
    pub(super) fn common_ancestor(&self, a: u32, b: u32) -> u32 {
        let (mut a, mut b) =
            (self.ancestor_at(a, self.depth(b)), self.ancestor_at(b, self.depth(a)));
        while a != b {
            let (above_a, above_b) = (self.link(a), self.link(b));
            (a, b) = if above_a.far == above_b.far {
                (above_a.parent, above_b.parent)
            } else {
                (above_a.far, above_b.far)
            };
        }
        a
    }
}
