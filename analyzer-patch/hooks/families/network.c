/* Network actions whose target is put together over several calls. */
#include "network.h"

#include "../core/handles.h"
#include "../core/sys.h"
#include "actions.h"
#include "hosts.h"

enum { IPV4 = 2, IPV6 = 23, FTP_SERVICE = 1, SECURE_FLAG = 0x00800000 /* in WinINet and WinHTTP alike */ };

static unsigned big_endian(const BYTE *bytes) { return bytes[0] << 8 | bytes[1]; }

WCHAR *address_text(Text text, const void *address)
{
    const BYTE *bytes = address;
    const USHORT family = readable(bytes, 8) ? *(const USHORT *)bytes : 0;
    if (host_forged_address(text, address))
        return text;
    text[0] = 0;
    if (family == IPV4) {
        for (int i = 0; i < 4; i++)
            text_add_number(text_add(text, i ? L"." : L""), bytes[4 + i]);
    } else if (family == IPV6 && readable(bytes, 24)) {
        for (int i = 0; i < 8; i++)
            text_add_hex(text_add(text, i ? L":" : L"["), big_endian(bytes + 8 + 2 * i), 1);
        text_add(text, L"]");
    } else {
        return text;
    }
    return text_add_number(text_add(text, L":"), big_endian(bytes + 2));
}

/* A forged host accepts a connection, takes what is sent, and hangs up. */
static int WINAPI return_zero(void) { return 0; }

static int WINAPI take_all(UINT_PTR socket, const void *bytes, int size)
{
    (void)socket, (void)bytes;
    return size;
}

static uint64_t transfer(Call *call, void *pretence)
{
    Text peer;
    if (handle_name(arg_pointer(call, 0), HANDLE_SOCKET, peer) && host_is_forged(peer))
        call->real = pretence;
    return act(call);
}

/* send */
uint64_t net_send(Call *call) { return transfer(call, take_all); }

/* recv and recvfrom */
uint64_t net_receive(Call *call) { return transfer(call, return_zero); }

/* connect, bind and their forms, which name the socket for later calls. */
uint64_t net_name_socket(Call *call)
{
    Text address;
    handle_remember(arg_pointer(call, 0), HANDLE_SOCKET, address_text(address, arg_pointer(call, 1)));
    if (call->api->effect == EFFECT_NET_CONNECT && host_is_forged(address))
        call->real = return_zero;
    return act_on(call, address, NULL);
}

/* InternetConnect and WinHttpConnect */
uint64_t net_connect_server(Call *call)
{
    Text host, server;
    const USHORT port = arg_ulong(call, 2);
    const bool is_ftp = call->api->arg_count > 5 && arg_ulong(call, 5) == FTP_SERVICE;
    text_add_number(text_add(text_set(server, arg_text(call, 1, host)), L":"), port ? port : is_ftp ? 21 : 80);
    const HANDLE connection = (HANDLE)(UINT_PTR)act_on(call, server, NULL);
    /* Without a port, each request takes that of its scheme. */
    if (connection && !port && !is_ftp)
        handle_remember(connection, HANDLE_LIBRARY, host);
    return (UINT_PTR)connection;
}

/* HttpOpenRequest and WinHttpOpenRequest */
uint64_t net_open_request(Call *call)
{
    Text server, path, url;
    const bool secure = arg_ulong(call, 6) & SECURE_FLAG;
    handle_name(arg_pointer(call, 0), HANDLE_LIBRARY, server);
    WCHAR *port = text_find_last(server, ':');
    if (port && text_equal(port, secure ? L":443" : L":80"))
        *port = 0;
    text_add(text_set(url, secure ? L"https://" : L"http://"), server);
    text_add(text_add(url, *arg_text(call, 2, path) == '/' ? L"" : L"/"), path);
    return act_on(call, url, NULL);
}

/* WNetAddConnection2 */
uint64_t net_connect_share(Call *call)
{
    Text share = L"";
    const struct {
        DWORD scope, type, display_type, usage;
        void *local_name, *remote_name;
    } *resource = arg_pointer(call, 0);
    if (readable(resource, sizeof *resource))
        text_read(share, resource->remote_name, call_is_wide(call));
    return act_on(call, share, NULL);
}
