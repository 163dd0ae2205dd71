// At the proxy's own port, the owner's cookie lives below a secret path, which signing in left here.
if (localStorage.root) location.replace(localStorage.root + location.pathname + location.search);
